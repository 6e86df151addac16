"""Tables as people save them: CSV, spreadsheets, Parquet and JSON records."""
