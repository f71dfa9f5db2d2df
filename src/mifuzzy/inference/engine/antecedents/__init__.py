"""From instances to how true each rule is of each bag, and its witness."""
