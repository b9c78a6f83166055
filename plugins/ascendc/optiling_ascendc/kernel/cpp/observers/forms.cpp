// Calls that break a limit of their form, or that this architecture does not have.
#include "isa/dtypes.h"
#include "observers/observer.h"

namespace optiling_kernel {
namespace {

class FormsObserver : public Listener {
 public:
  void OnIssue(const Event& event) override {
    const Instruction& instruction = *event.instruction;
    for (const Breach& breach : event.breaches) {
      Report(breach.rule, breach.severity, Text(instruction.name, " ", breach.message), event.site);
    }
    if (!event.typing) {
      return;
    }
    const Typing& typing = *event.typing;
    const Support support = SupportOf(instruction, typing);
    if (support != Support::kYes && IsNew("unsupported-instruction", typing.severity, event.site)) {
      Report("unsupported-instruction", typing.severity, Lack(instruction, typing, support),
             event.site);
    }
  }

 private:
  static std::string Lack(const Instruction& instruction, const Typing& typing, Support support) {
    std::string lacks = Text("architecture ", Architecture(), " has no ", instruction.name);
    const std::string types = TakesPairs(instruction)
                                  ? Text(" from ", typing.source, " to ", typing.destination)
                                  : Text(" of ", typing.source);
    switch (support) {
      case Support::kNoInstruction:
        return lacks;
      case Support::kNoRepeatForm:
        return Text(lacks, types, " with a mask and repeats; use its count form");
      case Support::kNoMode:
        return Text(lacks, types, " in this mode; it takes ",
                    AcceptedBy(instruction, typing, support));
      default:
        return Text(lacks, types, "; it takes ", AcceptedBy(instruction, typing, support));
    }
  }
};

}  // namespace

std::unique_ptr<Listener> ObserveForms() { return std::make_unique<FormsObserver>(); }

}  // namespace optiling_kernel
