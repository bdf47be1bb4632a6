/** The distribution keys in the Redshift DDL that AWS publishes for TPC-H and TPC-DS. Its other tables are replicated. */
export const PUBLISHED_KEYS: ReadonlySet<string> = new Set(
  `l_orderkey o_orderkey p_partkey ps_partkey c_custkey s_suppkey n_nationkey r_regionkey
  ss_item_sk sr_item_sk cs_item_sk cr_item_sk inv_item_sk i_item_sk ws_order_number wr_order_number
  c_customer_sk ca_address_sk cd_demo_sk`.split(/\s+/),
);
