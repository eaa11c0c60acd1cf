"""TSV, CSV and spreadsheets."""
