"""The file's format. Version N is the result of the first N migrations; only ever append."""

_OF_SESSION = "session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE"

MIGRATIONS = (
    f"""
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY, updated REAL NOT NULL, closed INTEGER NOT NULL, kind TEXT NOT NULL,
        words TEXT NOT NULL, record BLOB NOT NULL);
    CREATE INDEX sessions_by_age ON sessions (updated);
    CREATE TABLE events (
        {_OF_SESSION}, number INTEGER NOT NULL, record BLOB NOT NULL,
        PRIMARY KEY (session, number));
    CREATE TABLE transcript (
        {_OF_SESSION}, thread TEXT NOT NULL, number INTEGER NOT NULL, record BLOB NOT NULL,
        PRIMARY KEY (session, thread, number));
    CREATE TABLE folds (
        {_OF_SESSION}, thread TEXT NOT NULL, record BLOB NOT NULL, PRIMARY KEY (session, thread));
    CREATE TABLE attachments (
        {_OF_SESSION}, name TEXT NOT NULL, record BLOB NOT NULL, PRIMARY KEY (session, name));
    CREATE TABLE results (
        {_OF_SESSION}, number INTEGER NOT NULL, record BLOB NOT NULL,
        PRIMARY KEY (session, number));
    CREATE TABLE receipts (
        {_OF_SESSION}, number INTEGER NOT NULL, generation TEXT, record BLOB NOT NULL,
        PRIMARY KEY (session, number));
    CREATE INDEX receipts_by_generation ON receipts (session, generation, number)
        WHERE generation IS NOT NULL;
    CREATE TABLE rows (
        {_OF_SESSION}, number INTEGER NOT NULL, call TEXT NOT NULL, place REAL NOT NULL,
        record BLOB NOT NULL, PRIMARY KEY (session, number));
    CREATE INDEX rows_by_call ON rows (session, call);
    CREATE INDEX rows_by_place ON rows (session, place, number);
    CREATE TABLE batches (
        {_OF_SESSION}, id TEXT NOT NULL, record BLOB NOT NULL, PRIMARY KEY (session, id));
    CREATE TABLE items (
        {_OF_SESSION}, batch TEXT NOT NULL, number INTEGER NOT NULL, record BLOB NOT NULL,
        PRIMARY KEY (session, batch, number));
    CREATE TABLE refs (
        {_OF_SESSION}, first INTEGER NOT NULL, instance TEXT NOT NULL, record BLOB NOT NULL,
        PRIMARY KEY (session, first));
    CREATE INDEX refs_by_instance ON refs (session, instance);
    CREATE TABLE turns (
        id TEXT PRIMARY KEY, {_OF_SESSION}, running INTEGER, words TEXT, record BLOB NOT NULL);
    CREATE INDEX turns_by_session ON turns (session);
    CREATE INDEX running_turns ON turns (running) WHERE running;
    CREATE TABLE questions (
        id TEXT PRIMARY KEY, {_OF_SESSION}, key TEXT, state TEXT, record BLOB NOT NULL);
    CREATE INDEX questions_by_key ON questions (session, key);
    CREATE INDEX questions_by_state ON questions (session, state);
    CREATE TABLE journal (
        id TEXT PRIMARY KEY, {_OF_SESSION}, call TEXT, identity TEXT, tab TEXT, state TEXT,
        record BLOB NOT NULL);
    CREATE INDEX journal_by_call ON journal (session, call);
    CREATE INDEX journal_by_identity ON journal (session, identity);
    CREATE INDEX journal_by_tab ON journal (session, tab);
    CREATE INDEX journal_in_flight ON journal (state) WHERE state = 'begun';
    """,
)
