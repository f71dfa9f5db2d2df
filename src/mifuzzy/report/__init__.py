"""One HTML file that shows a model's rules, how good it is, and why each bag got its prediction."""

from mifuzzy.report.page import render_report, write_report

__all__ = ["render_report", "write_report"]
