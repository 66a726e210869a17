/* Why work was uneven, and which setting would mend it.  A remedy is NULL where it does not apply. */
CREATE FUNCTION fairsched.report_round_up(seconds float8) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT COALESCE((SELECT span
                 FROM unnest('{10ms, 20ms, 50ms, 100ms, 200ms, 300ms, 500ms, 1s, 2s, 3s, 4s, 5s, 6s, 8s, 10s, 12s, 15s,
                               20s, 25s, 30s, 40s, 50s, 1min, 75s, 90s, 2min, 3min, 4min, 5min, 7min, 10min, 15min,
                               20min, 30min, 45min, 1h, 90min}'::text[]) span
                 WHERE date_part('epoch', span::interval) >= seconds
                 ORDER BY span::interval
                 LIMIT 1),
                ceil(seconds / 3600)::bigint || 'h')
$$;
COMMENT ON FUNCTION fairsched.report_round_up IS 'Internal: a round duration, as a setting is written';

CREATE FUNCTION fairsched.report_remedy(title text, explanation text, command text DEFAULT NULL) RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.format(E'<div class="remedy"><h4>%s</h4><p>%s</p>%s</div>\n',
                             title, explanation, '<pre>' || fairsched.report_escape(command) || '</pre>');
COMMENT ON FUNCTION fairsched.report_remedy IS 'Internal: what to do, why, and the SQL that does it';

CREATE FUNCTION fairsched.report_alter_queue(queue text, option text, value text) RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_catalog.format('SELECT fairsched.alter_queue(%L, %s => %L);', queue, option, value);
COMMENT ON FUNCTION fairsched.report_alter_queue IS 'Internal: the SQL that sets an option of a queue';

CREATE FUNCTION fairsched.report_try_strategy(queue text) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT CASE fairsched.setting_at(queue, 'strategy')
           WHEN 'first_come' THEN
               fairsched.report_remedy('Set strategy to balanced',
                   why || 'Under balanced, a scarce job waits briefly for the node whose turn it is.',
                   fairsched.report_alter_queue(queue, 'strategy', 'balanced'))
           ELSE fairsched.report_remedy('The strategy has been changed already', why || 'Ask about the time since.')
       END
FROM (VALUES ('Jobs went out under first_come, so the nodes that asked most often got the most. ')) cause (why)
$$;
COMMENT ON FUNCTION fairsched.report_try_strategy IS 'Internal: the remedy for first_come';

CREATE FUNCTION fairsched.report_try_memory() RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_remedy(
    format('Raise max_nodes to about %s, or max_queues to about %s',
           fairsched.report_number(2 * current_setting('fairsched.max_nodes')::float8),
           fairsched.report_number(2 * current_setting('fairsched.max_queues')::float8)),
    'Shared memory was full, so some nodes were served as they asked, without taking turns. '
    'The server&rsquo;s log says which limit was reached. Either needs a restart.')
$$;
COMMENT ON FUNCTION fairsched.report_try_memory IS 'Internal: the remedy for a line that had no room';

CREATE FUNCTION fairsched.report_try_patience(queue text, needed float8, waited float8) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT CASE WHEN fairsched.setting_at(queue, 'patience')::interval >= value::interval
            THEN fairsched.report_remedy('Patience is long enough already',
                     why || format('Its present value covers the %s that they needed. If it was set lately, ask about '
                                   'the time since. If not, no setting is known to mend this.', span))
            ELSE fairsched.report_remedy('Set patience to about ' || span,
                     why || format('At the pace that the others kept, jobs must be able to wait %s for them. '
                                   'It is a trade: the longest wait here was %s, and a submitter who waits for each '
                                   'batch before sending the next will get less done.',
                                   span, fairsched.report_seconds(waited)),
                     fairsched.report_alter_queue(queue, 'patience', value))
       END
FROM (VALUES ('Jobs came in batches too large for the other nodes to start at once, so the rest went to whoever '
              'had a free slot. ')) cause (why),
     fairsched.report_round_up(needed) value,
     fairsched.report_duration(value::interval) span
WHERE needed IS NOT NULL
$$;
COMMENT ON FUNCTION fairsched.report_try_patience IS 'Internal: the remedy for batches';

/* The cap leaves the favoured about a third, and holds only while 1 / max_share nodes are there. */
CREATE FUNCTION fairsched.report_try_max_share(f fairsched.fairness, favoured bigint, their_share float8) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_remedy('No setting would mend this without slowing the queue',
           'There was more work than the other nodes could get through, so making jobs wait for them would not help. '
           'If the busy nodes really are that much stronger, declare a higher capacity for them. Otherwise add nodes.')
       || CASE WHEN favoured * cap < LEAST(their_share, 0.45) AND their_share < 0.99
                    AND cap < fairsched.setting_at(f.queue, 'max_share')::numeric
               THEN fairsched.report_remedy('If evenness matters more, set max_share to about ' || cap,
                        format('The busy nodes would then stand idle while jobs are ready, and the queue would '
                               'finish about %s as many jobs.',
                               fairsched.report_number(100 * (1 - their_share) / (1 - favoured * cap)) || '%'),
                        fairsched.report_alter_queue(f.queue, 'max_share', cap::text))
               ELSE ''
          END
FROM (SELECT GREATEST(0.3 / favoured, 1.2 / f.nodes, 0.000001)) e (exact),
     trim_scale(round(exact, 1 - floor(log(exact))::integer)) cap
$$;
COMMENT ON FUNCTION fairsched.report_try_max_share IS 'Internal: what can be done about a standing backlog';

/*
 * A silence is recorded as offline_after at most, so a longer one cannot be
 * measured.  Once another cause has been found, it takes firmer evidence.
 */
CREATE FUNCTION fairsched.report_try_max_hold(queue text, least_gap float8, most_gap float8, only_suspect boolean)
    RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT CASE WHEN least_gap > 0.9 * date_part('epoch', offline_after)
            THEN fairsched.report_remedy('No setting of the queue would mend this',
                     format('The nodes that were left out stayed silent for %s or more between requests, and by '
                            'then a node counts as gone. Have them ask at least every %s.',
                            fairsched.report_duration(offline_after), fairsched.report_duration(max_hold / 2)))
            ELSE fairsched.report_remedy('Set max_hold to about ' || fairsched.report_duration(value::interval),
                     format('The nodes that were left out let up to %s pass between requests, and jobs were not '
                            'held for them that long. Scarce jobs will wait longer, and a node that is silent for %s '
                            'still loses its place. Having those nodes ask more often mends it at no such cost.',
                            fairsched.report_seconds(gap), fairsched.report_duration(offline_after)),
                     fairsched.report_alter_queue(queue, 'max_hold', value))
       END
FROM (SELECT fairsched.setting_at(queue, 'max_hold')::interval, current_setting('fairsched.offline_after')::interval)
         settings (max_hold, offline_after),
     LEAST(most_gap, date_part('epoch', offline_after), 28800) gap,
     fairsched.report_round_up(3 * gap) value
WHERE 2 * CASE WHEN only_suspect THEN most_gap ELSE least_gap END > date_part('epoch', max_hold)
  AND value::interval > max_hold
$$;
COMMENT ON FUNCTION fairsched.report_try_max_hold IS 'Internal: the remedy for nodes that ask seldom';

CREATE FUNCTION fairsched.report_try_half_life(round_seconds float8) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_remedy('Set half_life to about ' || fairsched.report_duration(value::interval),
           format('It took %s to hand out a job for each node, and by then the first nodes&rsquo; work was forgotten. '
                  'This setting is for the whole server, and takes a reload.',
                  fairsched.report_seconds(round_seconds)),
           format('ALTER SYSTEM SET fairsched.half_life = %L;', value))
FROM fairsched.report_round_up(4 * round_seconds) value
WHERE round_seconds > date_part('epoch', current_setting('fairsched.half_life')::interval)
$$;
COMMENT ON FUNCTION fairsched.report_try_half_life IS 'Internal: the remedy for a memory that is shorter than a round';

/* The greatest power that leaves the account a third, or else 0. */
CREATE FUNCTION fairsched.report_try_account_power(f fairsched.fairness, shares fairsched.node_share[]) RETURNS text
    LANGUAGE sql STABLE
AS $$
SELECT fairsched.report_remedy('To share among owners, set account_power to about ' || power,
           format('Each node earns a share, so the %s of account %s earned it %s of the work, and it did %s. '
                  'It would then be due about %s.',
                  fairsched.report_count(now.nodes, 'node'), fairsched.report_name(now.account),
                  fairsched.report_percent(now.due_share), fairsched.report_percent(now.share),
                  fairsched.report_percent(due_share_then)),
           fairsched.report_alter_queue(f.queue, 'account_power', power::text))
FROM fairsched.largest_account(shares, 1) now,
     LATERAL (SELECT power, due_share
              FROM unnest('{0.75, 0.5, 0.25, 0}'::numeric[]) power, fairsched.largest_account(shares, power)
              WHERE (due_share <= 1 / 3.0 OR power = 0) AND now.share > 0.5
              ORDER BY power DESC
              LIMIT 1) choice (power, due_share_then)
WHERE now.due_share > 0.5 AND now.nodes > 1 AND now.accounts >= 3
  AND NOT EXISTS (SELECT FROM unnest(shares) s WHERE s.pooled AND s.account = now.account)
$$;
COMMENT ON FUNCTION fairsched.report_try_account_power IS 'Internal: the remedy for one owner of most of the fleet';
