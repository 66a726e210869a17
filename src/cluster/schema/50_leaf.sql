/* On a leaf: joining a root, and following its queues, projects and rejections. */
CREATE FUNCTION fairsched_cluster.badge() RETURNS jsonb
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN (SELECT jsonb_build_object('leaf', leaf, 'identity', fairsched_cluster.own_identity(),
                                      'version', fairsched_cluster.version())
            FROM fairsched_cluster.link);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.badge IS 'Internal: what this leaf shows its root';

CREATE FUNCTION fairsched_cluster.ask_root(question text, arguments jsonb DEFAULT '{}') RETURNS jsonb
    LANGUAGE plpgsql
AS $$
BEGIN
    RETURN fairsched_cluster.ask('fairsched_root', 'the root', question, fairsched_cluster.badge() || arguments);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.ask_root IS 'Internal: puts a question to the root';

/* A root keeps its identity from its leaves. */
CREATE FUNCTION fairsched_cluster.hello() RETURNS jsonb
    LANGUAGE sql STABLE
    RETURN jsonb_build_object(
        'version', fairsched_cluster.version(),
        'joined_as', (SELECT leaf FROM fairsched_cluster.link WHERE joined),
        'identity', (SELECT fairsched_cluster.own_identity()
                     WHERE NOT EXISTS (SELECT FROM fairsched_cluster.leaves WHERE state <> 'removed')));
COMMENT ON FUNCTION fairsched_cluster.hello IS 'Internal: what a root must know of a server to make it a leaf';

CREATE FUNCTION fairsched_cluster.own_status() RETURNS jsonb
    LANGUAGE plpgsql
AS $$
BEGIN
    RETURN (SELECT jsonb_build_object('nodes', count(*), 'running', COALESCE(sum(in_flight), 0),
                                      'weight', COALESCE(sum(weight), 0),
                                      'ready', (SELECT count(*) FROM fairsched.ready_jobs))
            FROM fairsched.node_status);
END
$$;
COMMENT ON FUNCTION fairsched_cluster.own_status IS 'Internal: this leaf''s part of its root''s leaf_status';

CREATE FUNCTION fairsched_cluster.note_finished() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
AS $$
BEGIN
    INSERT INTO fairsched_cluster.outbox VALUES (NEW.job_id);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.note_finished IS 'Internal: puts a job that has finished in the outbox';

/* The trigger is not in this script, so that a root does not pay for it.  A dump does not keep it. */
CREATE FUNCTION fairsched_cluster.open_outbox() RETURNS void
    LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM FROM pg_trigger WHERE tgrelid = 'fairsched.job_results'::regclass AND tgname = 'cluster_outbox';
    IF NOT FOUND THEN
        CREATE TRIGGER cluster_outbox AFTER INSERT ON fairsched.job_results
            FOR EACH ROW EXECUTE FUNCTION fairsched_cluster.note_finished();
        ALTER TRIGGER cluster_outbox ON fairsched.job_results DEPENDS ON EXTENSION fairsched_cluster;
        INSERT INTO fairsched_cluster.outbox
        SELECT job_id FROM fairsched_cluster.borrowed JOIN fairsched.job_results USING (job_id);
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.open_outbox IS 'Internal: sees that jobs which finish here reach the outbox';

CREATE FUNCTION fairsched_cluster.has_unsent(finished_before timestamptz) RETURNS bigint
    LANGUAGE plpgsql STABLE
AS $$
BEGIN
    PERFORM FROM fairsched_cluster.outbox o
    WHERE (SELECT finished_at <= finished_before FROM fairsched.job_results WHERE job_id = o.job_id)
      AND EXISTS (SELECT FROM fairsched_cluster.borrowed WHERE job_id = o.job_id OFFSET 0)
    LIMIT 1;
    RETURN FOUND::integer;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.has_unsent IS
    'Internal: 1 if retention must wait, because the root has yet to hear of a job that finished so long ago';

CREATE FUNCTION fairsched_cluster.wake_sweeper() RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_cluster_wake_sweeper_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched_cluster.wake_sweeper IS 'Internal: has a sweeper come, which starts the relay';

CREATE FUNCTION fairsched_cluster.join_root(leaf text, conninfo text) RETURNS void
    LANGUAGE plpgsql SET log_min_error_statement = panic
AS $$
DECLARE
    earlier fairsched_cluster.link;
    welcome jsonb;
BEGIN
    PERFORM fairsched_cluster.lock_leaf(leaf, false);
    SELECT * INTO earlier FROM fairsched_cluster.link;
    IF earlier.joined AND earlier.leaf <> leaf THEN
        RAISE duplicate_object USING MESSAGE = format('this server is already leaf "%s"', earlier.leaf),
            HINT = 'Call fairsched_cluster.remove_leaf() on the root first.';
    ELSIF EXISTS (SELECT FROM fairsched_cluster.leaves WHERE state <> 'removed') THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'a root cannot be a leaf',
            HINT = 'Call join_root() on the leaf.';
    ELSIF earlier.leaf IS NULL AND EXISTS (SELECT FROM fairsched.job_records) THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'a server that has jobs of its own cannot be a leaf',
            HINT = 'Make it the root, or give the leaf a new database.';
    END IF;

    DELETE FROM fairsched_cluster.link;
    INSERT INTO fairsched_cluster.link VALUES (leaf, true);
    PERFORM fairsched_cluster.set_server('fairsched_root', conninfo);
    welcome := fairsched_cluster.ask_root('admit');
    IF (welcome ->> 'added')::boolean THEN
        PERFORM fairsched_cluster.follow_queues(welcome -> 'queues');
    ELSE
        RAISE NOTICE 'the root has no leaf "%" yet', leaf
            USING HINT = 'It is lent jobs once fairsched_cluster.add_leaf() has been called there.';
    END IF;

    PERFORM fairsched_cluster.open_outbox();
    PERFORM fairsched_cluster.wake_sweeper();
END
$$;
COMMENT ON FUNCTION fairsched_cluster.join_root IS
    'On a leaf: has it borrow jobs from a root from now on. Call it again to change the root''s address';

/*
 * The root lends again whatever it has not heard of, so that earns no credit here.  The server
 * still takes no submissions, since it may join again and borrow jobs that have the same ids.
 */
CREATE FUNCTION fairsched_cluster.unjoin() RETURNS void
    LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM fairsched.cancel_job(job_id) FROM fairsched_cluster.borrowed;
    PERFORM fairsched_cluster.disown(job_id) FROM fairsched_cluster.borrowed;
    DELETE FROM fairsched_cluster.borrowed;
    DELETE FROM fairsched_cluster.outbox;
    UPDATE fairsched_cluster.link SET joined = false;
    DROP USER MAPPING IF EXISTS FOR PUBLIC SERVER fairsched_root;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.unjoin IS 'Internal: ends the relay of a leaf that its root has removed';

/* A queue's options are the arguments of alter_queue that have the same names. */
CREATE FUNCTION fairsched_cluster.follow_queues(theirs jsonb) RETURNS void
    LANGUAGE plpgsql
AS $$
DECLARE
    ours    CONSTANT jsonb := fairsched_cluster.queue_definitions();
    name    text;
    options jsonb;
BEGIN
    FOR name, options IN SELECT * FROM jsonb_each(theirs) WHERE value IS DISTINCT FROM ours -> key LOOP
        PERFORM fairsched.create_queue(name, if_not_exists => true);
        EXECUTE (SELECT format('SELECT fairsched.alter_queue(%L, reset => %L%s)',
                               name, array_agg(key) FILTER (WHERE value IS NULL),
                               string_agg(format(', %I => %L', key, value), '') FILTER (WHERE value IS NOT NULL))
                 FROM jsonb_each_text(options - 'paused'));
        IF (options ->> 'paused')::boolean THEN
            PERFORM fairsched.pause_queue(name);
        ELSIF (ours -> name ->> 'paused')::boolean THEN
            PERFORM fairsched.resume_queue(name);
        END IF;
    END LOOP;

    FOR name IN SELECT key FROM jsonb_object_keys(ours) key WHERE NOT theirs ? key AND key <> 'default' LOOP
        BEGIN
            PERFORM fairsched.drop_queue(name);
        EXCEPTION WHEN object_in_use OR object_not_in_prerequisite_state OR dependent_objects_still_exist THEN
            NULL;                   -- its last jobs have yet to be cancelled here
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.follow_queues IS 'Internal: makes this leaf''s queues those of its root';

/* Owners and max_running are the root's to enforce.  The ready jobs of a paused project go back there. */
CREATE FUNCTION fairsched_cluster.follow_projects(theirs jsonb) RETURNS void
    LANGUAGE plpgsql
AS $$
DECLARE
    p record;
BEGIN
    FOR p IN SELECT t.*, o.share AS our_share, o.project_key
             FROM jsonb_to_recordset(theirs) t (project text, share float8, paused boolean)
             LEFT JOIN fairsched.projects o USING (project)
    LOOP
        IF p.share IS DISTINCT FROM p.our_share THEN
            PERFORM fairsched.create_project(p.project, p.share, if_not_exists => true);
            PERFORM fairsched.alter_project(p.project, p.share);
        END IF;
        IF p.paused THEN
            PERFORM fairsched_cluster.send_back(
                ARRAY(SELECT DISTINCT job_id FROM fairsched.ready_jobs WHERE project_key = p.project_key));
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.follow_projects IS
    'Internal: gives projects the shares that they have on the root';

/*
 * The root is told to forget only those that an earlier transaction has applied, so none is
 * lost with this one.  A rejected job is cancelled here, since the root lends it again.
 */
CREATE FUNCTION fairsched_cluster.follow_rejections(request jsonb) RETURNS void
    LANGUAGE plpgsql
AS $$
DECLARE
    rejection jsonb;
    job       bigint;
    done      jsonb[];
BEGIN
    FOR rejection IN SELECT jsonb_array_elements(fairsched_cluster.ask_root('rejections', request)) LOOP
        job := rejection ->> 'job_id';
        IF EXISTS (SELECT FROM fairsched.job_records JOIN fairsched.job_results USING (job_id)
                   WHERE job_id = job AND state = 'completed'
                     AND COALESCE(rejections, 0) < (rejection ->> 'rejections')::integer)
        THEN
            PERFORM set_config('synchronous_commit', 'on', true);
            PERFORM fairsched.reject_result(job, rejection ->> 'reason');
            PERFORM fairsched.cancel_job(job);
        ELSE
            done := done || (rejection - 'reason');
        END IF;
    END LOOP;
    IF done IS NOT NULL THEN
        PERFORM fairsched_cluster.ask_root('rejections', jsonb_build_object('done', done, 'jobs', '[]'::jsonb));
    END IF;
END
$$;
COMMENT ON FUNCTION fairsched_cluster.follow_rejections IS
    'Internal: holds the root''s rejections against the nodes here';

CREATE FUNCTION fairsched_cluster.hand_in_usage() RETURNS void
    LANGUAGE plpgsql SET IntervalStyle = postgres
AS $$
DECLARE
    part jsonb;
    sent bigint := 0;
BEGIN
    FOR part IN SELECT jsonb_agg(usage)
                FROM (SELECT u, row_number() OVER () / 5000 FROM fairsched.node_usage u) numbered (usage, number)
                GROUP BY number
    LOOP
        PERFORM fairsched_cluster.ask_root('leave', jsonb_build_object('sent', sent, 'usage', part));
        sent := sent + jsonb_array_length(part);
    END LOOP;
    PERFORM fairsched_cluster.ask_root('leave', jsonb_build_object('sent', sent, 'usage', '[]'::jsonb));
END
$$;
COMMENT ON FUNCTION fairsched_cluster.hand_in_usage IS
    'Internal: sends a drained leaf''s usage to the root, which removes it';
