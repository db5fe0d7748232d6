"""What runs in Mozaik's interpreter. It is copied there, and imports nothing else of ours.

The folder of a run holds `request.json` and plain arrays. The driver adds arrays, and says so with
one line of JSON each on standard output. Its last line is `{"done": true}` or `{"error": ...}`.
"""
