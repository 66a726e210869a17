/* The report's panel on why work was uneven: which of the remedies apply. */
CREATE FUNCTION fairsched.report_remedies(
        p fairsched.period, f fairsched.fairness, shares fairsched.node_share[], favoured text[])
    RETURNS text
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    log      record;
    few      record;
    need     record;
    gap      record := fairsched.asking_gap(p, f.queue, shares);
    remedies text;
BEGIN
    SELECT count(*) AS grants, (max(assigned_at) - min(assigned_at)) / count(*) AS spacing,
           avg((reason = 'first_come')::integer) > 0.1 AS first_come,
           avg((reason = 'untracked')::integer) > 0.1 AS untracked
    INTO log FROM fairsched.latest_grants(p, f.queue);
    IF log.grants = 0 THEN
        RETURN fairsched.report_remedy('The cause can no longer be worked out',
                                       'The log does not go back to this period. Ask about a later one.');
    END IF;

    SELECT count(*) FILTER (WHERE is_one) AS nodes, sum(share) FILTER (WHERE is_one) AS share,
           sum(work) FILTER (WHERE is_one) / sum(weight) FILTER (WHERE is_one)
               <= 1.5 * sum(work) / sum(weight) AND NOT bool_or(pooled) AS visitors
    INTO few
    FROM (SELECT s.*, node_id IN (SELECT unnest(favoured)) AS is_one FROM unnest(shares) s) nodes;

    remedies := concat(CASE WHEN log.first_come THEN fairsched.report_try_strategy(f.queue) END,
                       CASE WHEN log.untracked THEN fairsched.report_try_memory() END);
    IF few.visitors AND few.share > 0.5 AND f.verdict <> 'unfair' THEN
        remedies := remedies || fairsched.report_remedy('No setting would change this',
            'The best-served nodes did little more than others of their weight. They stand out because they were '
            'there only while there was work.');
    ELSIF few.nodes > 0 THEN
        need := fairsched.patience_needed(p, f.queue, shares, log.first_come);
        remedies := concat(remedies, fairsched.report_try_patience(f.queue, need.seconds, need.waited),
                           CASE WHEN need.overloaded THEN fairsched.report_try_max_share(f, few.nodes, few.share) END);
    END IF;

    RETURN COALESCE(
        NULLIF(concat(remedies, fairsched.report_try_max_hold(f.queue, gap.at_least, gap.at_most, remedies = '')), ''),
        fairsched.report_try_half_life(f.nodes * log.spacing),
        fairsched.report_remedy('No setting is known to mend this',
            'The strategy, the size of batches and how often nodes asked do not explain it. Dues follow '
            'today&rsquo;s settings, so if one was changed lately, ask about the time since. '
            'Otherwise explain_lease says why a node is refused.'));
END
$$;
COMMENT ON FUNCTION fairsched.report_remedies IS 'Internal: the causes of uneven work, each with what to do';

/* A fair period gets remedies too, if over a tenth of its work went to a favoured few beyond their due. */
CREATE FUNCTION fairsched.report_advice(
        p fairsched.period, f fairsched.fairness, shares fairsched.node_share[], parties fairsched.node_share[])
    RETURNS text
    LANGUAGE plpgsql STABLE
AS $$
DECLARE
    few      record;
    favoured text[];
    body     text;
BEGIN
    SELECT array_agg(node_id) FILTER (WHERE NOT pooled) AS nodes, array_agg(account) FILTER (WHERE pooled) AS accounts,
           sum(share) AS share, sum(due_by_weight) / NULLIF(max(o.all_due_by_weight), 0) AS weight
    INTO few
    FROM fairsched.outline_favoured(parties) o, unnest(o.favoured);

    IF f.verdict <> 'fair' OR few.share - few.weight > 0.1 THEN
        favoured := few.nodes || ARRAY(SELECT node_id FROM unnest(shares)
                                       WHERE pooled AND account IN (SELECT unnest(few.accounts)));
        body := concat(fairsched.report_favoured(cardinality(favoured), f.nodes, few.share, few.weight),
                       fairsched.report_remedies(p, f, shares, favoured));
    END IF;
    body := concat(body, fairsched.report_try_account_power(f, shares));

    RETURN CASE WHEN body <> ''
                THEN format(E'<div class="advice %s"><h3>%s</h3>\n%s</div>\n', f.verdict,
                            CASE f.verdict WHEN 'fair' THEN 'It could be more even'
                                           ELSE 'Why, and what would mend it' END,
                            body)
           END;
END
$$;
COMMENT ON FUNCTION fairsched.report_advice IS 'Internal: the panel that says why work was uneven; NULL if it was not';
