"""What variables and objects held at any time.

The recorder copies an object when recorded code first meets it, and that copy is the object's
birth. Its state at a later time is worked out from the birth and the operations that were logged
since.
"""
