"""From a picture to the activity that seeing it causes, and from activity back to a picture."""
