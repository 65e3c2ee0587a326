"""The page and the PDF."""
