"""A user's images, for studies and `adapt` alike: find, label, check, decode. No torch."""
