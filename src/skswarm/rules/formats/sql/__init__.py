"""Rule models as one SQL expression, in each database's own words."""
