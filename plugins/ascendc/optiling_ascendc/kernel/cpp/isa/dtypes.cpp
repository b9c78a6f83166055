#include "isa/dtypes.h"

#include <string_view>
#include <vector>

#include "machine/modes.h"
#include "machine/text.h"

namespace optiling_kernel {
namespace {

// The table is sorted, so an instruction's rows lie together.
std::vector<DtypeRow> RowsOf(const Instruction& instruction) {
  const auto before = [](const DtypeRow& row, std::string_view name) {
    return row.instruction < name;
  };
  const std::string_view name = instruction.dtypes;
  std::vector<DtypeRow> rows;
  for (auto row = std::lower_bound(kDtypeRows.begin(), kDtypeRows.end(), name, before);
       row != kDtypeRows.end() && row->instruction == name; ++row) {
    if (row->architecture == Architecture()) {
      rows.push_back(*row);
    }
  }
  return rows;
}

bool Names(std::string_view name, Type type) {
  return name.empty() || name == NameOf(type) || name == Text("b", std::max<int>(type.bits, 8));
}

bool Fits(const DtypeRow& row, const Typing& typing) {
  return Names(row.source, typing.source) && Names(row.destination, typing.destination);
}

Support Look(const Instruction& instruction, const Typing& typing) {
  const std::vector<DtypeRow> rows = RowsOf(instruction);
  Support best = rows.empty() ? Support::kNoInstruction : Support::kNoType;
  for (const DtypeRow& row : rows) {
    if (!Fits(row, typing)) {
      continue;
    }
    if (typing.mode >= 0 && (row.modes >> typing.mode & 1) == 0) {
      best = Support::kNoMode;
    } else if (typing.repeat_form && row.count_form_only) {
      best = Support::kNoRepeatForm;
    } else {
      return Support::kYes;
    }
  }
  return best;
}

}  // namespace

Support SupportOf(const Instruction& instruction, const Typing& typing) {
  struct Answer {
    Typing typing;
    int64_t architecture;
    Support support;
  };
  static std::vector<std::vector<Answer>> answers(static_cast<size_t>(Op::kCount));
  if (*instruction.dtypes == '\0') {
    return Support::kYes;
  }
  std::vector<Answer>& known = answers[&instruction - &InstructionOf(Op{})];
  for (const Answer& answer : known) {
    if (answer.typing == typing && answer.architecture == Architecture()) {
      return answer.support;
    }
  }
  known.push_back({typing, Architecture(), Look(instruction, typing)});
  return known.back().support;
}

bool TakesPairs(const Instruction& instruction) {
  const std::vector<DtypeRow> rows = RowsOf(instruction);
  return !rows.empty() && *rows.front().destination != '\0';
}

std::string AcceptedBy(const Instruction& instruction, const Typing& typing, Support support) {
  static constexpr const char* kRoundings[] = {"NONE",  "RINT",  "FLOOR", "CEIL",
                                               "ROUND", "TRUNC", "ODD",   "HYBRID"};
  const bool pairs = TakesPairs(instruction);
  std::string text;
  const auto add = [&text](const std::string& one) { text += (text.empty() ? "" : ", ") + one; };
  for (const DtypeRow& row : RowsOf(instruction)) {
    if (support == Support::kNoMode && Fits(row, typing)) {
      for (size_t mode = 0; pairs && mode < std::size(kRoundings); ++mode) {
        if ((row.modes >> mode & 1) != 0) {
          add(Text("CAST_", kRoundings[mode]));
        }
      }
      return pairs ? text : "EQ";
    }
    if (support != Support::kNoMode && (!pairs || Names(row.source, typing.source))) {
      add(pairs ? Text(row.source, " to ", row.destination) : row.source);
    }
  }
  return text.empty() ? Text("no ", typing.source) : text;
}

}  // namespace optiling_kernel
