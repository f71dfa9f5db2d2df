"""The one engine. Screened instances go through the antecedents, then the consequents."""
