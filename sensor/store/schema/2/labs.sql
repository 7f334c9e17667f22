CREATE INDEX labs_by_id ON labs (target, id) WHERE id != '';
