"""The eval suite that a repository has already: how it is found, and how a job installs and runs it."""
