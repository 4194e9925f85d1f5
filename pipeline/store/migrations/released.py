"""The migrations to formats 1 and 2."""

FORMAT_1 = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE sources (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, path TEXT NOT NULL, frame_interval_s REAL);
CREATE TABLE files (
    source_id INTEGER NOT NULL REFERENCES sources, path TEXT NOT NULL,
    size_bytes INTEGER NOT NULL, modified_ns INTEGER NOT NULL, fingerprint TEXT, problem TEXT,
    PRIMARY KEY (source_id, path)
);
CREATE TABLE videos (
    id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE,
    source_id INTEGER NOT NULL REFERENCES sources, path TEXT NOT NULL, replaced INTEGER NOT NULL DEFAULT 0,
    frame_interval_s REAL, duration_s REAL NOT NULL, claimed_s REAL NOT NULL, frame_rate REAL NOT NULL,
    looks_time_lapse INTEGER NOT NULL, created TEXT NOT NULL, info TEXT NOT NULL
);
CREATE TABLE pieces (
    video_id INTEGER NOT NULL REFERENCES videos, first_clip INTEGER NOT NULL, clip_count INTEGER NOT NULL,
    clip_s REAL NOT NULL, recipe TEXT NOT NULL, backbone TEXT NOT NULL, quick INTEGER NOT NULL,
    first_row INTEGER, checksum INTEGER, unread TEXT NOT NULL, problem TEXT NOT NULL,
    PRIMARY KEY (video_id, first_clip)
) WITHOUT ROWID;

CREATE TABLE lists (
    id INTEGER PRIMARY KEY, target TEXT NOT NULL, kind TEXT NOT NULL, selector TEXT NOT NULL, path TEXT NOT NULL,
    person TEXT NOT NULL, time TEXT NOT NULL, released INTEGER NOT NULL DEFAULT 0, design TEXT NOT NULL
);
CREATE TABLE list_rows (
    list_id INTEGER NOT NULL REFERENCES lists, position INTEGER NOT NULL, video_id INTEGER NOT NULL REFERENCES videos,
    start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, reason TEXT NOT NULL, stratum INTEGER,
    PRIMARY KEY (list_id, position)
) WITHOUT ROWID;
CREATE INDEX list_rows_by_clip ON list_rows (video_id, start_ms);

CREATE TABLE batches (id INTEGER PRIMARY KEY, time TEXT NOT NULL, description TEXT NOT NULL);
CREATE TABLE log (
    id INTEGER PRIMARY KEY, batch_id INTEGER NOT NULL REFERENCES batches, kind TEXT NOT NULL, target TEXT NOT NULL,
    video_id INTEGER REFERENCES videos, start_s REAL NOT NULL, end_s REAL NOT NULL, answer TEXT NOT NULL,
    person TEXT NOT NULL, list_id INTEGER REFERENCES lists, reason TEXT NOT NULL, fields TEXT NOT NULL
);
CREATE TRIGGER log_is_never_changed BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER log_is_never_cut BEFORE DELETE ON log BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TABLE imported (
    origin TEXT NOT NULL, row TEXT NOT NULL, said TEXT NOT NULL, batch_id INTEGER NOT NULL,
    PRIMARY KEY (origin, row)
) WITHOUT ROWID;
"""

# Format 1 kept why a clip was chosen as a phrase. Each becomes a key, and what followed its colon a detail.
FORMAT_2 = """
CREATE TEMP TABLE phrases (phrase TEXT PRIMARY KEY, key TEXT);
INSERT INTO phrases VALUES
    ('unusual change', 'unusual'), ('high score', 'score'), ('near a find', 'near'),
    ('looks like a find (covering)', 'covering'), ('unlike anything labelled', 'novel'),
    ('best of a deployment with few labels', 'share'), ('edge of a visit', 'edge'), ('hole in a visit', 'hole'),
    ('visit log', 'log');
DROP TRIGGER log_is_never_changed;
UPDATE log SET reason = (SELECT key FROM phrases WHERE phrase = reason)
    WHERE kind IN ('label', 'verdict', 'note') AND reason IN (SELECT phrase FROM phrases);
UPDATE log SET reason = 'disputed',
    fields = json_set(coalesce(nullif(fields, ''), '{}'), '$.reason_detail', substr(reason, 18))
    WHERE kind IN ('label', 'verdict', 'note') AND reason LIKE 'people disagree: %';
ALTER TABLE log ADD COLUMN given_at_s REAL NOT NULL DEFAULT 0;
ALTER TABLE log ADD COLUMN is_dated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE log ADD COLUMN is_signed INTEGER NOT NULL DEFAULT 1;
-- An import with no name went under the account that ran it.
UPDATE log SET is_signed = 0 WHERE list_id IN (SELECT id FROM lists WHERE person = '' AND kind != 'live')
    AND (SELECT description FROM batches WHERE id = batch_id) LIKE '% by ' || person;
CREATE TRIGGER log_is_never_changed BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
ALTER TABLE list_rows ADD COLUMN reason_detail TEXT NOT NULL DEFAULT '';
UPDATE list_rows SET reason = (SELECT key FROM phrases WHERE phrase = reason)
    WHERE reason IN (SELECT phrase FROM phrases);
UPDATE list_rows SET reason = 'disputed', reason_detail = substr(reason, 18) WHERE reason LIKE 'people disagree: %';
DROP TABLE phrases;
ALTER TABLE batches ADD COLUMN recorded_at_s REAL NOT NULL DEFAULT 0;
UPDATE batches SET recorded_at_s = CAST(strftime('%s', time) AS REAL);

-- A roll of photos is a row of videos that has a roll_origin_s.
ALTER TABLE videos ADD COLUMN created_as TEXT NOT NULL DEFAULT '';
ALTER TABLE videos ADD COLUMN rate_is_guess INTEGER NOT NULL DEFAULT 0;
ALTER TABLE videos ADD COLUMN unread_part TEXT NOT NULL DEFAULT '';
ALTER TABLE videos ADD COLUMN pauses TEXT NOT NULL DEFAULT '';
ALTER TABLE videos ADD COLUMN frame_marks TEXT NOT NULL DEFAULT '';
ALTER TABLE videos ADD COLUMN copy_of INTEGER;
ALTER TABLE videos ADD COLUMN roll_origin_s REAL;
ALTER TABLE videos ADD COLUMN is_timed INTEGER NOT NULL DEFAULT 0;
CREATE TABLE photos (
    video_id INTEGER NOT NULL REFERENCES videos, at_ms INTEGER NOT NULL,
    source_id INTEGER NOT NULL REFERENCES sources, folder TEXT NOT NULL, path TEXT NOT NULL,
    size_bytes INTEGER NOT NULL, modified_ns INTEGER NOT NULL, fingerprint TEXT NOT NULL, identity TEXT NOT NULL UNIQUE,
    taken_s REAL, utc_offset_s INTEGER, has_exif_time INTEGER NOT NULL, name_disagrees INTEGER NOT NULL,
    presence INTEGER NOT NULL, PRIMARY KEY (video_id, at_ms)
) WITHOUT ROWID;
CREATE INDEX photos_by_path ON photos (source_id, folder, path);
INSERT INTO facts SELECT 'each_folder_is_a_camera', 'yes' WHERE EXISTS (SELECT 1 FROM videos);
ALTER TABLE pieces ADD COLUMN close_ups TEXT;
"""
