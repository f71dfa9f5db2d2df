"""One HTML file that shows a model's rules, how good it is, and why each bag got its prediction."""

from mifuzzy.report.page import write_report

__all__ = ["write_report"]
