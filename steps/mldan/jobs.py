"""Only the workflow that mldan 0.1 copied into a study imports this."""

raise SystemExit("Error: this study has the workflow of mldan 0.1. Upgrade it: mldan init .")
