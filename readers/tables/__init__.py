"""Text tables and workbooks: their cells, and the map or the list that those hold."""
