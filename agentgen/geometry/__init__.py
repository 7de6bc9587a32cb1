"""Plane geometry for the kernels. A point is a complex number, so multiplying turns it."""
