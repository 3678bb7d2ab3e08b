"""The built-in checks. Each loads through the `ai4fire.audits` entry points."""
