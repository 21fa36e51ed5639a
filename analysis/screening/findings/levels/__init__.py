"""A level that stands apart from the many others of its category: a laboratory, a site, an interviewer."""
