"""What an instructor does to a lab: release, audit and rehearse it."""
