"""A review's pure rules: recognising earlier findings and their code, and reading other tools' findings."""
