// REG_OP, the graph's prototype. OpDef says the same, so the whole chain is dropped.
#ifndef OPTILING_HOST_GRAPH_PROTO_H_
#define OPTILING_HOST_GRAPH_PROTO_H_

namespace optiling_host {

struct GraphPrototype {
  constexpr GraphPrototype Skip() const { return *this; }
};

}  // namespace optiling_host

#define REG_OP(op) \
  [[maybe_unused]] static constexpr auto optiling_prototype_##op = ::optiling_host::GraphPrototype()
#define INPUT(...) Skip()
#define OPTIONAL_INPUT(...) Skip()
#define DYNAMIC_INPUT(...) Skip()
#define OUTPUT(...) Skip()
#define DYNAMIC_OUTPUT(...) Skip()
#define ATTR(...) Skip()
#define REQUIRED_ATTR(...) Skip()
#define DATATYPE(...) Skip()
#define OP_END_FACTORY_REG(op) Skip();

#endif  // OPTILING_HOST_GRAPH_PROTO_H_
