-- A row holds one target's forecasts for every horizon, or its outlooks for every limit, as made at one frame.
CREATE TABLE forecasts (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, target TEXT NOT NULL, data BLOB NOT NULL, UNIQUE (time, target)) STRICT;
CREATE TABLE outlooks (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, target TEXT NOT NULL, data BLOB NOT NULL, UNIQUE (time, target)) STRICT;
