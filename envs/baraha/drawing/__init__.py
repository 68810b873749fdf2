"""Card tables as pictures, with no display and no system font. Imported only when a picture is asked for."""
