-- A revision is now known by its key, so that one which was undone can come again.
-- Those of format 1 have their position for a key, and leave it to their ID and time to name their sample.
ALTER TABLE labs RENAME TO labs_format1;
CREATE TABLE labs (
	seq INTEGER PRIMARY KEY, target TEXT NOT NULL, id TEXT NOT NULL,
	sampled_from INTEGER NOT NULL, sampled_at INTEGER NOT NULL, reported_at INTEGER NOT NULL,
	value REAL NOT NULL, bound TEXT NOT NULL, action TEXT NOT NULL,
	sampled_as INTEGER NOT NULL DEFAULT 0, reported_as INTEGER NOT NULL DEFAULT 0, door INTEGER NOT NULL DEFAULT 0,
	key INTEGER UNIQUE, sample INTEGER NOT NULL DEFAULT 0, undoes INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO labs (seq, target, id, sampled_from, sampled_at, reported_at, value, bound, action) SELECT * FROM labs_format1;
DROP TABLE labs_format1;
CREATE INDEX labs_by_time ON labs (target, sampled_at);
CREATE INDEX labs_by_id ON labs (target, id) WHERE id != '';
CREATE INDEX labs_by_sample ON labs (sample);

-- A change lists the positions of the revisions that it made, and what they did as JSON.
ALTER TABLE changes ADD COLUMN first_lab INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN last_lab INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN results TEXT NOT NULL DEFAULT '';
ALTER TABLE changes ADD COLUMN undoes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN routine INTEGER NOT NULL DEFAULT 0;
CREATE INDEX changes_of_note ON changes (seq) WHERE NOT routine;
CREATE INDEX changes_by_recovery ON changes (origin) WHERE origin = 'recovery';
