"""Front files in; statistics, tables, figures and pages out."""
