-- An event's row holds what it says, where a forget can reach it. Its job holds only its id.
ALTER TABLE events
    DROP CONSTRAINT events_tenant_fkey,
    -- A number or an address, for a notice by text or e-mail. Null for an event that is posted.
    ADD recipient text,
    -- Set where `detail` quotes the conversation.
    ADD conversation_id text;
DROP INDEX events_due;

CREATE FUNCTION queue_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO sameline.procrastinate_jobs (queue_name, task_name, args, scheduled_at)
    VALUES ('events-' || left(encode(sha256(convert_to(NEW.tenant, 'UTF8')), 'hex'), 16), 'deliver_event',
            jsonb_build_object('tenant', NEW.tenant, 'event_id', NEW.id), NEW.due_at);
    RETURN NULL;
END $$;
CREATE TRIGGER queue AFTER INSERT OR UPDATE OF due_at ON events FOR EACH ROW EXECUTE FUNCTION queue_event();
UPDATE events SET due_at = due_at;

-- `digest` is a hash of who asked, the tool and its arguments.
CREATE TABLE open_writes (
    tenant text NOT NULL,
    digest bytea NOT NULL,
    key text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (digest, tenant)
);
