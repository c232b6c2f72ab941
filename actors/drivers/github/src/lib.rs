//! GitHub's APIs. Internal to muster.
