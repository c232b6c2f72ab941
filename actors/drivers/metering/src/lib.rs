//! The proxy that counts an agent's tokens. Internal to muster.
