"""The built-in tasks. Each loads through the `ai4fire.tasks` entry points, as a third party's would."""
