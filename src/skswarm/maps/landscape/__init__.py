"""Landscapes of a grid (U-, P- and U*-matrices), and the clusters that U*C reads off them."""
