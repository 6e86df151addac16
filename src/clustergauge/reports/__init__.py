"""All wording, tables, charts and pages, made from results."""
