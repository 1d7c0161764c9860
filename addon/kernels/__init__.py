"""Running a user's kernel on meshes and images: `read`, then `compute`, then `apply`.

Only `compute` takes long. It needs no Blender, and may run on any thread.
`steps` joins the three, and `ports.pickers` tells a panel what to offer.
"""
