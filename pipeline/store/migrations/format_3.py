"""The migration to format 3: each photo becomes a medium, cameras are stored, and what people said gets uids."""

import sqlite3
from pathlib import Path

from ....clips.names import camera_folder
from ....configs.io.digests import digest

FORMAT_3 = """
CREATE TABLE cameras (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, source_id INTEGER NOT NULL REFERENCES sources,
    folder TEXT NOT NULL
);

-- Renaming the table first turns all references to it.
ALTER TABLE videos RENAME TO media;
CREATE TEMP TABLE rolls AS SELECT * FROM media WHERE roll_origin_s IS NOT NULL;
CREATE TABLE new_media (
    id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE,
    source_id INTEGER NOT NULL REFERENCES sources, path TEXT NOT NULL, replaced INTEGER NOT NULL DEFAULT 0,
    frame_interval_s REAL, duration_s REAL NOT NULL, claimed_s REAL NOT NULL, frame_rate REAL NOT NULL,
    looks_time_lapse INTEGER NOT NULL, created TEXT NOT NULL, created_as TEXT NOT NULL,
    rate_is_guess INTEGER NOT NULL DEFAULT 0, unread_part TEXT NOT NULL DEFAULT '', pauses TEXT NOT NULL DEFAULT '',
    frame_marks TEXT NOT NULL DEFAULT '', copy_of INTEGER, info TEXT NOT NULL,
    is_photo INTEGER NOT NULL DEFAULT 0, camera_id INTEGER REFERENCES cameras,
    first_source_id INTEGER NOT NULL DEFAULT 0, first_path TEXT NOT NULL DEFAULT '',
    bytes_key TEXT NOT NULL, pictures_key TEXT NOT NULL DEFAULT '',
    looks_like INTEGER, is_distinct INTEGER NOT NULL DEFAULT 0,
    -- Format 2 named a photo by its roll and its place there, and so do the lists that it handed out.
    former_place TEXT NOT NULL DEFAULT ''
);
INSERT INTO new_media (
    id, fingerprint, source_id, path, replaced, frame_interval_s, duration_s, claimed_s, frame_rate, looks_time_lapse,
    created, created_as, rate_is_guess, unread_part, pauses, frame_marks, copy_of, info, bytes_key
) SELECT
    id, fingerprint, source_id, path, replaced, frame_interval_s, duration_s, claimed_s, frame_rate, looks_time_lapse,
    created, created_as, rate_is_guess, unread_part, pauses, frame_marks, copy_of, info, fingerprint
FROM media WHERE roll_origin_s IS NULL;
DROP TABLE media;
ALTER TABLE new_media RENAME TO media;
CREATE INDEX media_by_bytes ON media (bytes_key);
CREATE INDEX media_by_pictures ON media (pictures_key, created);
CREATE INDEX media_by_place ON media (source_id, path);
CREATE INDEX media_by_former_place ON media (former_place) WHERE former_place != '';

CREATE TABLE looks (video_id INTEGER PRIMARY KEY REFERENCES media, look BLOB NOT NULL, is_compared INTEGER NOT NULL);

ALTER TABLE files ADD COLUMN video_id INTEGER REFERENCES media;
UPDATE files SET video_id = (SELECT id FROM media WHERE media.fingerprint = files.fingerprint);
CREATE INDEX files_by_medium ON files (video_id);

DROP TRIGGER log_is_never_changed;
DROP TRIGGER log_is_never_cut;
ALTER TABLE log ADD COLUMN uid TEXT NOT NULL DEFAULT '';
ALTER TABLE lists ADD COLUMN uid TEXT NOT NULL DEFAULT '';
ALTER TABLE batches ADD COLUMN uid TEXT NOT NULL DEFAULT '';
"""

FINISH = [
    "DROP TABLE photos",
    "DROP TABLE rolls",
    "DELETE FROM facts WHERE name IN ('each_folder_is_a_camera', 'journal')",  # so the journal is written anew
    "CREATE UNIQUE INDEX log_by_uid ON log (uid)",
    "CREATE UNIQUE INDEX lists_by_uid ON lists (uid)",
    "CREATE UNIQUE INDEX batches_by_uid ON batches (uid)",
    "CREATE TRIGGER log_is_never_changed BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END",
    "CREATE TRIGGER log_is_never_cut BEFORE DELETE ON log BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END",
]


def fill_format_3(connection: sqlite3.Connection, folder: Path) -> None:
    _give_uids(connection)
    cameras = _store_cameras(connection)
    if connection.execute("SELECT 1 FROM rolls").fetchall():
        from .unrolling import unroll

        unroll(connection, folder, cameras)
    for statement in FINISH:
        connection.execute(statement)


def _give_uids(connection: sqlite3.Connection) -> None:
    """Each comes from the project and the row, so that two copies that are migrated apart agree on what they share."""
    ((project,),) = connection.execute("SELECT value FROM facts WHERE name = 'project'")
    connection.create_function("uid_of", -1, lambda *cells: digest(project, *cells))
    connection.execute("UPDATE batches SET uid = uid_of('batch', id, time, description)")
    connection.execute("UPDATE lists SET uid = uid_of('list', id, target, kind, person, time)")
    connection.execute(
        """UPDATE log SET uid = uid_of(
            'entry', id, (SELECT uid FROM batches WHERE batches.id = batch_id), kind, target, video_id, start_s, end_s,
            answer, person, fields, given_at_s
        )"""
    )


def _store_cameras(connection: sqlite3.Connection) -> dict[int, int]:
    """Store the cameras that formats 1 and 2 worked out from paths. Returns each roll's camera."""
    run = connection.execute
    source_names = dict(run("SELECT id, name FROM sources").fetchall())
    keeps_folders = bool(run("SELECT 1 FROM facts WHERE name = 'each_folder_is_a_camera' AND value != ''").fetchall())
    columns = "id, source_id, path, replaced OR copy_of IS NOT NULL"
    places = {}
    counted = set()
    for video_id, source_id, path, is_aside in run(f"SELECT {columns} FROM media UNION SELECT {columns} FROM rolls"):
        folder = path.rpartition("/")[0]
        places[video_id] = source_id, folder if keeps_folders else camera_folder(source_names[source_id], folder)
        if not is_aside:
            counted.add(places[video_id])
    ids: dict[tuple[int, str], int] = {}
    names = set()
    for source_id, folder in sorted(set(places.values()), key=lambda place: (place not in counted, place)):
        name = folder or source_names[source_id]
        while name in names:
            name = f"{source_names[source_id]}/{name}"
        names.add(name)
        ids[source_id, folder] = len(ids) + 1
        run("INSERT INTO cameras VALUES (?, ?, ?, ?)", [len(ids), name, source_id, folder])
    cameras = {video_id: ids[place] for video_id, place in places.items()}
    connection.executemany("UPDATE media SET camera_id = ?2 WHERE id = ?1", cameras.items())
    return cameras
