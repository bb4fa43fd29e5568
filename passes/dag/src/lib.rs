//! DAG building, legalisation, combining and linearisation.
