"""Reports on runs. Tables and charts are made once, as data, then drawn as HTML or as LaTeX and PDF."""
