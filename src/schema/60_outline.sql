/* What the charts and answers need of an array of shares, which may be too large to sort in SQL for each. */
CREATE FUNCTION fairsched.outline_groups(shares fairsched.node_share[], grouped_by text)
    RETURNS TABLE (place integer, name text, nodes bigint, jobs bigint, overserved bigint, neglected bigint,
                   starved bigint, share float8, fair_share float8, work float8, due float8, due_by_weight float8,
                   capacity float8)
    AS 'MODULE_PATHNAME', 'fairsched_outline_groups_v1' LANGUAGE C STABLE STRICT ROWS 20;
COMMENT ON FUNCTION fairsched.outline_groups IS
    'Internal: adds up shares by bar of the chart, by account, by queue and tier, or for the small nodes alone';

CREATE FUNCTION fairsched.outline_busiest(shares fairsched.node_share[]) RETURNS fairsched.node_share[]
    AS 'MODULE_PATHNAME', 'fairsched_outline_busiest_v1' LANGUAGE C STABLE STRICT;
COMMENT ON FUNCTION fairsched.outline_busiest IS 'Internal: the greatest share alone';

CREATE FUNCTION fairsched.outline_furthest(shares fairsched.node_share[], direction integer)
    RETURNS fairsched.node_share[]
    AS 'MODULE_PATHNAME', 'fairsched_outline_furthest_v1' LANGUAGE C STABLE STRICT;
COMMENT ON FUNCTION fairsched.outline_furthest IS
    'Internal: up to eight shares, from the furthest above its due (1) or below it (-1)';

CREATE FUNCTION fairsched.outline_favoured(
        shares fairsched.node_share[], OUT favoured fairsched.node_share[], OUT all_due_by_weight float8)
    AS 'MODULE_PATHNAME', 'fairsched_outline_favoured_v1' LANGUAGE C STABLE STRICT;
COMMENT ON FUNCTION fairsched.outline_favoured IS
    'Internal: the nodes that did twice what their weight earned them, or a majority that it did not earn';

CREATE FUNCTION fairsched.outline_curve(shares fairsched.node_share[], for_each_due boolean)
    RETURNS TABLE (x float8, amount float8)
    AS 'MODULE_PATHNAME', 'fairsched_outline_curve_v1' LANGUAGE C STABLE STRICT ROWS 200;
COMMENT ON FUNCTION fairsched.outline_curve IS
    'Internal: what up to 200 groups of nodes got, from the least served; x is the part of the nodes so far';
