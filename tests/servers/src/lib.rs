//! Throwaway Postgres and Redis servers on loopback.
