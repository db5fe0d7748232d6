"""From the files that labs have to maps. All that a file holds is used, or said to be left out."""
