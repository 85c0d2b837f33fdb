-- What the requested quota counted, so that a request still reads right after its plan has changed.
ALTER TABLE requests
    ADD unit     text NOT NULL DEFAULT '',
    ADD currency text NOT NULL DEFAULT '',
    ADD by_label text NOT NULL DEFAULT '';
