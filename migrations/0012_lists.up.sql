-- summary is the description that the audit log shows, and keywords has more words to search by.
-- The first release leaves both null, and a newer instance fills them in.
ALTER TABLE audit
    ADD summary  text,
    ADD keywords text;
CREATE INDEX ON audit (id) WHERE summary IS NULL;

-- Both columns describe the fields, so they are erased together with the fields. This is a trigger
-- because an older instance that does not know the columns may erase the entry.
CREATE FUNCTION erase_audit_summary() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.summary = NULL;
    NEW.keywords = NULL;
    RETURN NEW;
END $$;

CREATE TRIGGER erase_audit_summary BEFORE UPDATE OF fields ON audit
    FOR EACH ROW EXECUTE FUNCTION erase_audit_summary();

-- The plan that the account was on when it made the request. The first release leaves it null.
ALTER TABLE requests ADD from_plan text;

-- The rate over the last seconds before the heartbeat. The first release leaves it null.
ALTER TABLE instances ADD checks_per_second double precision;

-- This index finds a webhook's latest attempt. The times are whole seconds in UTC, so they sort as text.
CREATE INDEX ON deliveries (webhook_id, (attempts -> -1 ->> 'at') COLLATE "C", event_id) WHERE attempts <> '[]';
