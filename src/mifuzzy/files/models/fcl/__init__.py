"""The Fuzzy Control Language of IEC 61131-7."""
