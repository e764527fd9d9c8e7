"""What users ask for. A task joins the search, the checker, the runner and the store."""
