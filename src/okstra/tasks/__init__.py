"""What a user does with a task across its phases: go on, respond, look back, tidy up."""
