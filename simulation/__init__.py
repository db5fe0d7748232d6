"""The spiking model of cat V1, the LED prosthesis, and the engines that run them."""
