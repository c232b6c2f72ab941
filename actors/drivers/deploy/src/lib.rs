//! A profile's files, in its agent's own formats. Internal to muster.
