-- A plan that is deleted and created again reuses its version numbers, but never an id.
ALTER TABLE plan_versions
    ADD id      bigint GENERATED ALWAYS AS IDENTITY,
    ADD tallied boolean NOT NULL DEFAULT false; -- true if saved by a release that writes shadow_tallies

-- The allowed checks of plans with shadow rules, by the minute, the hour and the UTC day.
CREATE TABLE shadow_tallies (
    account_id bigint      NOT NULL, -- 0 for a plan's subjects without an account
    grain      interval    NOT NULL,
    start      timestamptz NOT NULL,
    version_id bigint      NOT NULL, -- the plan version that decided the checks
    refused_by bigint      NOT NULL, -- bit i is set if that version's rule i would have refused the checks
    requests   bigint      NOT NULL,
    PRIMARY KEY (account_id, grain, start, version_id, refused_by)
) WITH (fillfactor = 80);
CREATE INDEX ON shadow_tallies (version_id, grain, start) WHERE refused_by <> 0;

-- This is a trigger because an older instance that does not know the table may delete the account.
CREATE FUNCTION erase_shadow_tallies() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM shadow_tallies WHERE account_id IN (SELECT id FROM deleted);
    RETURN NULL;
END $$;

CREATE TRIGGER erase_shadow_tallies AFTER DELETE ON accounts
    REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION erase_shadow_tallies();

-- The first release knows only shadow_refusals, so later ones write to both tables.
ALTER TABLE shadow_refusals
    ADD tallied bigint NOT NULL DEFAULT 0; -- how many of the requests are also in shadow_tallies

ALTER TABLE refusals
    ADD details jsonb; -- the limit at the time and the check's amounts; the first release leaves it null
CREATE INDEX ON refusals (account_id, at);
